"""A module per subcommand, with `add_arguments` and `run`. Each imports heavy libraries only when it runs."""
