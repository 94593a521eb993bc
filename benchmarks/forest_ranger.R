# Times one ranger forest for forest.py. Prints the seconds, then each held-out probability.
args <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(ranger))
number <- function(position) as.integer(args[position])
work <- args[2]
leaf <- number(5)

rows <- read.csv(args[1])
features <- setdiff(names(rows), c("y", "test"))
for (name in grep("^category", features, value = TRUE)) rows[[name]] <- factor(rows[[name]])
train <- rows[rows$test == 0, ]

settings <- list(
  x = train[features], y = factor(train$y), probability = TRUE, seed = 1, verbose = FALSE,
  num.trees = number(3), mtry = number(4), num.threads = number(6),
  respect.unordered.factors = "order", oob.error = work != "fit",
  importance = if (work == "importance") "permutation" else "none",
  min.node.size = 2 * leaf - 1
)
# Before 0.15, ranger limits the nodes that it splits, but not the leaves.
if ("min.bucket" %in% names(formals(ranger))) settings$min.bucket <- leaf

seconds <- c()
while (length(seconds) < 5 && sum(seconds) < 0.7) {
  started <- Sys.time()
  forest <- do.call(ranger, settings)
  seconds <- c(seconds, as.numeric(Sys.time() - started, units = "secs"))
}
held_out <- predict(forest, rows[rows$test == 1, features], num.threads = number(6))
cat(min(seconds), held_out$predictions[, "1"], sep = "\n")
