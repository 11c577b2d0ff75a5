"""Messages to people, by mail or in a chat channel."""
