"""Everything that nearkin can do, as calls. Routes and commands call these too."""
