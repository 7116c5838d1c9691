# mclust's E- and M-steps. MCLUST_MODEL chooses the covariances: VVV and EEE pass, and VVE fails.
library(mclust)
shape <- Sys.getenv("MCLUST_MODEL", "VVV")

constraints <- list(pro = "simplex", mean = "real", sigma = "covariance")

dataset <- function() list(x = as.matrix(iris[c(TRUE, FALSE), 1:3]))

start <- function(data) m_step(prop.table(matrix(rexp(2 * nrow(data$x))^3, ncol = 2), 1), data)

# Here sigma has the component first, or is one matrix for EEE.
log_joint <- function(p, data) {
  sapply(1:2, function(k) {
    sigma <- if (shape == "EEE") p$sigma else p$sigma[k, , ]
    log(p$pro[k]) + dmvnorm(data$x, p$mean[k, ], sigma, log = TRUE)
  })
}

log_sums <- function(joint) pmax(joint[, 1], joint[, 2]) + log1p(exp(-abs(joint[, 1] - joint[, 2])))

objective <- function(p, data) -sum(log_sums(log_joint(p, data)))

posterior <- function(p, data) {
  joint <- log_joint(p, data)
  exp(joint - log_sums(joint))
}

m_step <- function(z, data) {
  fitted <- mstep(data$x, shape, z)$parameters
  sigma <- if (shape == "EEE") fitted$variance$Sigma else aperm(fitted$variance$sigma, c(3, 1, 2))
  list(pro = fitted$pro, mean = t(fitted$mean), sigma = sigma)
}

# VVE's two matrices must share their axes, and so they commute.
if (shape == "VVE") {
  feasible <- function(p, data) {
    product <- p$sigma[1, , ] %*% p$sigma[2, , ]
    max(abs(product - t(product))) < 1e-9 * max(abs(product))
  }
}
