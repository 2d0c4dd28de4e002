"""What a user would write instead of nearkin. Each runs in an environment of its own, and imports no nearkin."""
