# Times praznik's CMI for race.py, and prints the seconds and then the columns that it chose.
# The arguments are a file of 32-bit columns, with the classes last, its rows and its attributes.

arguments <- commandArgs(trailingOnly = TRUE)
shape <- as.integer(arguments[2:3])
input <- file(arguments[1], "rb")
read_factor <- function(...) as.factor(readBin(input, "integer", shape[1]))
X <- as.data.frame(lapply(seq_len(shape[2]), read_factor), col.names = seq_len(shape[2]))
y <- read_factor()
close(input)

library(praznik)
seconds <- c()
while (sum(seconds) < 1) {
  start <- Sys.time()
  chosen <- CMI(X, y, k = ncol(X))  # on all cores; it stops once no column adds information
  seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(seconds), chosen$selection, "\n")
