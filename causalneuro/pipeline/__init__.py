"""The steps of the workflow. Only this package, the demo and the command line read the config."""
