"""The `nearkin` command. main.py parses the arguments and imports only the module that it needs."""
