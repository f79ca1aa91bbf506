# Fit mgcv to each data set in a folder, and write the curve of x1 with a simultaneous 95% band.
suppressMessages(library(mgcv))
set.seed(0)
folder <- commandArgs(TRUE)[1]
smooths <- c(sprintf("s(x%d)", 1:10), "s(east, north, k = 60)")
model <- reformulate(smooths, "y")

curve_of <- function(cells, discrete) {
  fit <- bam(model, data = cells, discrete = discrete)
  grid <- cells[rep(1, 101), ]
  grid$x1 <- seq(quantile(cells$x1, 0.05), quantile(cells$x1, 0.95), length.out = 101)
  own <- fit$smooth[[1]]$first.para:fit$smooth[[1]]$last.para
  basis <- predict(fit, grid, type = "lpmatrix")[, own]
  effect <- drop(basis %*% coef(fit)[own])
  error <- sqrt(rowSums((basis %*% fit$Vp[own, own]) * basis))
  draws <- basis %*% t(rmvn(2000, rep(0, length(own)), fit$Vp[own, own]))
  reach <- quantile(apply(abs(draws / error), 2, max), 0.95) * error
  data.frame(x = grid$x1, effect, low = effect - reach, high = effect + reach)
}

for (path in Sys.glob(file.path(folder, "*.cells"))) {
  cells <- read.csv(path)
  for (discrete in c(FALSE, TRUE)) {
    seconds <- sum(system.time(curve <- curve_of(cells, discrete))[1:2])
    write.csv(cbind(curve, seconds), paste0(path, if (discrete) ".discrete" else ".bam"))
  }
}
