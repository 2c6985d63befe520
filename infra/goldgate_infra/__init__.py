"""The code that all services share: the bus, provisioning, the projection store and the local launcher."""
