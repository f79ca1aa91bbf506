"""Case files: what a user may write in one, and how it is checked."""
