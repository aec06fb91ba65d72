"""Who may do what. Open play and a study are two hosts over one base."""
