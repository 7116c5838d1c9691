"""A two-dimensional state seen through noise, by a Kalman smoother with matrices."""

import numpy as np

constraints = {"move": "real", "drive": "covariance", "noise": "positive"}


def simulate(p, data, rng):
    shocks = rng.multivariate_normal([0, 0], p["drive"], len(data["y"]) - 1)
    states = [rng.standard_normal(2)]
    for shock in shocks:
        states.append(np.clip(p["move"] @ states[-1] + shock, -1e99, 1e99))
    return {"y": states + np.sqrt(p["noise"]) * rng.standard_normal((len(states), 2))}


def dataset():
    truth = {"move": np.array([[0.8, 0.1], [-0.1, 0.7]]), "drive": np.eye(2), "noise": 0.5}
    return simulate(truth, {"y": np.zeros((25, 2))}, np.random.default_rng(8))


def start(rng, data):
    return {
        "move": rng.uniform(0.3, 0.8) * np.eye(2),
        "drive": np.eye(2),
        "noise": rng.uniform(1, 2),
    }


def filtered(p, y):
    mean, spread, cost, means, spreads = np.zeros(2), np.eye(2), 0.0, [], []
    for row in y:
        total, error = spread + p["noise"] * np.eye(2), row - mean
        inverse = np.linalg.inv(total)
        cost += (np.log(np.linalg.det(total)) + error @ inverse @ error) / 2
        means.append(mean + spread @ inverse @ error)
        spreads.append(spread - spread @ inverse @ spread)
        mean, spread = p["move"] @ means[-1], p["move"] @ spreads[-1] @ p["move"].T + p["drive"]
    return cost, np.array(means), np.array(spreads)


def objective(p, data):
    return filtered(p, data["y"])[0]


def step(p, data):
    y, (_, mean, spread) = data["y"], filtered(p, data["y"])
    lagged = np.zeros((2, 2))
    for t in reversed(range(len(y) - 1)):
        ahead = p["move"] @ spread[t] @ p["move"].T + p["drive"]
        gain = spread[t] @ p["move"].T @ np.linalg.inv(ahead)
        lagged += spread[t + 1] @ gain.T
        mean[t] += gain @ (mean[t + 1] - p["move"] @ mean[t])
        spread[t] += gain @ (spread[t + 1] - ahead) @ gain.T
    squares = spread + mean[:, :, None] * mean[:, None]
    products = mean[1:].T @ mean[:-1] + lagged
    move = products @ np.linalg.inv(squares[:-1].sum(axis=0))
    drive = (squares[1:].sum(axis=0) - move @ products.T) / (len(y) - 1)
    noise = np.mean((y - mean) ** 2 + np.diagonal(spread, axis1=1, axis2=2))
    return {"move": move, "drive": (drive + drive.T) / 2, "noise": noise}
