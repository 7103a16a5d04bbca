"""What the sentences mean together: tracks, flights, predictions and exports."""
