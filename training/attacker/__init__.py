"""Training a response to a frozen bot, which bounds its exploitability from below."""
