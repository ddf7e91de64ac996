"""The real command in a real browser. As a package, these tests share one browser and a server for each database."""
