"""Games under way, the lobbies that lead to them, and what each person is shown."""
