"""Sources that statistics of several families cite."""

SHIC = "Schrider & Kern (2016) PLoS Genet 12:e1005928"
DIPLOSHIC = "Kern & Schrider (2018) G3 8:1959"
SFSELECT = "Ronen et al. (2013) Genetics 195:181"
