"""From a goal to a valid plan: briefs, drafts, validation and replanning."""
