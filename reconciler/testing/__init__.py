"""Running the test cases of a project's files, with no database."""
