"""All contact with torch's private names."""
