"""Fixed forms: register each page to a template's reference image and read its named fields."""
