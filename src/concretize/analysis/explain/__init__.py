"""Token influence and perplexity: section 4.2 of the paper."""
