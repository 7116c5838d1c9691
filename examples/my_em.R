# EM for three normal components in the Old Faithful eruptions. Try: hrem report examples/my_em.R

constraints <- list(weights = "simplex", means = "real", sds = "positive")

dataset <- function() list(x = faithful$eruptions)

start <- function(data) {
  list(weights = rep(1 / 3, 3), means = sample(unique(data$x), 3), sds = rep(sd(data$x), 3))
}

log_joint <- function(p, data) {
  sapply(1:3, function(k) log(p$weights[k]) + dnorm(data$x, p$means[k], p$sds[k], log = TRUE))
}

log_sums <- function(joint) {
  top <- pmax(joint[, 1], joint[, 2], joint[, 3])
  top + log(rowSums(exp(joint - top)))
}

objective <- function(p, data) -sum(log_sums(log_joint(p, data)))

step <- function(p, data) {
  joint <- log_joint(p, data)
  shares <- exp(joint - log_sums(joint))
  counts <- colSums(shares)
  means <- colSums(shares * data$x) / counts
  sds <- sqrt(colSums(shares * outer(data$x, means, "-")^2) / counts)
  list(weights = counts / length(data$x), means = means, sds = sds)
}

simulate <- function(p, data) {
  k <- sample(3, length(data$x), replace = TRUE, prob = p$weights)
  list(x = rnorm(length(k), p$means[k], p$sds[k]))
}

plant <- function(rows = 200, gap = 4) {  # only for --planted
  truth <- list(weights = rep(1 / 3, 3), means = gap * 0:2, sds = rep(1, 3))
  list(truth, list(x = rnorm(rows, sample(truth$means, rows, replace = TRUE))))
}
