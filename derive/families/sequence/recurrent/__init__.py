"""The simple recurrent network and the LSTM."""
