"""The OAuth endpoints, and the pages where a person signs in, consents and revokes."""
