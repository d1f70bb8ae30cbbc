"""Runs: their record, the person's approval, and carrying out the steps so that they survive a crash."""
