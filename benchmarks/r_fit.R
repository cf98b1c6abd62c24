# Fit one network in R: Rscript r_fit.R DIRECTORY PACKAGE SEED UNITS...
# Prints seconds, steps, and the RMSE on DIRECTORY's train.csv and test.csv.
arguments <- commandArgs(trailingOnly = TRUE)
train <- read.csv(file.path(arguments[1], "train.csv"))
test <- read.csv(file.path(arguments[1], "test.csv"))
hidden <- as.integer(arguments[-(1:3)])
formula <- reformulate(setdiff(names(train), "y"), "y")
library(arguments[2], character.only = TRUE)
set.seed(as.integer(arguments[3]))

start <- Sys.time()
if (arguments[2] == "neuralnet") {
  fit <- neuralnet(formula, train, hidden = hidden, threshold = 0.1, linear.output = TRUE)
} else {
  fit <- nnet(formula, train, size = hidden, linout = TRUE, trace = FALSE)
}
seconds <- as.numeric(Sys.time() - start, units = "secs")

steps <- if (arguments[2] == "neuralnet") fit$result.matrix["steps", 1] - 1 else 0
compute_rmse <- function(rows) sqrt(mean((predict(fit, rows) - rows$y)^2))
cat(seconds, steps, compute_rmse(train), compute_rmse(test))
