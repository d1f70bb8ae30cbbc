"""From passages to the words that a reply shows."""
