"""All views in one, with a shared target and a search box."""
