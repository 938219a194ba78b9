"""The launches that the estimate is judged on. Tuning on them would make that judgement worthless."""
