"""Networks, their trainers, and the models built from them."""
