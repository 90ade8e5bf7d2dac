"""Drop-ins for other tools. They translate onto the engine, and learn and decode nothing themselves."""
