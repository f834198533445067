"""Whether a frame is worth an agent's attention. A brief with nothing in it is better than a padded one."""

from waggle.memory.search import Hit


def is_relevant(hit: Hit) -> bool:
    # Among thousands of passages and commits something always comes close, so those have to come closer.
    bar = 1.4 if hit.frame.origin == "repository" else 1.0
    if hit.similarity is None:
        return hit.coverage >= 0.3 * bar or hit.shared_words >= 4 * bar
    return hit.similarity + 0.5 * hit.coverage >= 0.42 * bar
