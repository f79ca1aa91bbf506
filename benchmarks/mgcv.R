# Fit mgcv to each data set in a folder, with a simultaneous 95% band for each of its ten
# curves, and write that of x1.
suppressMessages(library(mgcv))
set.seed(0)
folder <- commandArgs(TRUE)[1]
smooths <- c(sprintf("s(x%d)", 1:10), "s(east, north, k = 60)")
model <- reformulate(smooths, "y")

band_of <- function(fit, number, grid, all_bases) {
  own <- fit$smooth[[number]]$first.para:fit$smooth[[number]]$last.para
  basis <- all_bases[, own]
  effect <- drop(basis %*% coef(fit)[own])
  error <- sqrt(rowSums((basis %*% fit$Vp[own, own]) * basis))
  draws <- basis %*% t(rmvn(2000, rep(0, length(own)), fit$Vp[own, own]))
  reach <- quantile(apply(abs(draws / error), 2, max), 0.95) * error
  data.frame(x = grid[[number]], effect, low = effect - reach, high = effect + reach)
}

curve_of <- function(cells, discrete) {
  fit <- bam(model, data = cells, discrete = discrete)
  ends <- lapply(cells, quantile, c(0.05, 0.95))
  grid <- data.frame(lapply(ends, function(both) seq(both[1], both[2], length.out = 101)))
  bases <- predict(fit, grid, type = "lpmatrix")
  lapply(1:10, band_of, fit = fit, grid = grid, all_bases = bases)[[1]]
}

for (path in Sys.glob(file.path(folder, "*.cells"))) {
  cells <- read.csv(path)
  for (discrete in c(FALSE, TRUE)) {
    seconds <- sum(system.time(curve <- curve_of(cells, discrete))[1:2])
    write.csv(cbind(curve, seconds), paste0(path, if (discrete) ".discrete" else ".bam"))
  }
}
