"""What may leave: policy, the gate, the brief and receipts."""
