"""What every floor of `play` shares: responses, refusals and terms."""
