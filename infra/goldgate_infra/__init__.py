"""What every service stands on: the bus, provisioning, the projection store and the local launcher."""
