"""The launches that the estimate is tuned on."""
