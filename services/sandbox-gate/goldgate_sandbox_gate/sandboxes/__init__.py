"""The sandbox back ends, behind one protocol."""
