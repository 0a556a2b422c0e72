"""UV luminosity: densities (`densities`), and the fitted (`fits`) or binned (`bins`) functions behind them."""
