"""The runner: check a request, execute the notebooks and publish the results."""
