"""Networks that read a sequence: the simple recurrent network, the LSTM, and self-attention."""

from derive.families.sequence.family import SequenceFamily

FAMILY = SequenceFamily()
