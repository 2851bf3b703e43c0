"""The parts of `compare`: making commands, judging them twice, and shrinking what differs."""
