# Limits of a vendor's first paid tier, by judge. Gemini's are those of the Developer API.
daily_calls:  # flex included; as its users report them
  gemini:gemini-3.1-pro-preview: 250
queued_tokens:  # that batches may hold at once
  gemini:gemini-3.1-pro-preview: 5000000

# US dollars per million tokens, as listed in late 2026. `--judge-price` adds or replaces one.
# A call takes its model's last entry whose `since` has come and whose `over` its prompt exceeds.
# `discounted` is the price on the flex and batch tiers; without it they cost the standard price.
prices:
  # From Google's price list. Pro's cached tokens get no discount.
  gemini-3.1-pro-preview:
    - {input: 2, cached: 0.2, output: 12, discounted: {input: 1, cached: 0.2, output: 6}}
    - {input: 4, cached: 0.4, output: 18, discounted: {input: 2, cached: 0.4, output: 9}, over: 200000}
  gemini-3.8-flash: &flash
    - {input: 0.75, cached: 0.075, output: 3.75, discounted: {input: 0.375, cached: 0.0375, output: 1.875}}
    - {input: 1.5, cached: 0.15, output: 7.5, discounted: {input: 0.75, cached: 0.075, output: 3.75}, since: 2027-01-01}
  gemini-3.6-flash: *flash

  # The rest are second-hand, so check yours.
  gemini-3.5-flash:  # the Developer API's last price; Vertex's is unconfirmed
    - {input: 1.5, cached: 0.15, output: 9, discounted: {input: 0.75, cached: 0.15, output: 4.5}}
  gemini-4-hydrogen:
    - {input: 1.5, cached: 0.075, output: 7.5, discounted: {input: 0.75, cached: 0.0375, output: 3.75}}
  gemini-4-neon:
    - {input: 3, cached: 0.15, output: 15}
  gemini-4-argon:  # being withdrawn
    - {input: 4, cached: 0.2, output: 20}
  gemini-4-carbon:
    - {input: 4, cached: 0.2, output: 20}

  # OpenAI's hold for prompts of up to 272,000 tokens.
  gpt-6.1-sol:
    - input: 2
      cached: 0.1
      cache_write: 2.5
      output: 10
      discounted: {input: 1, cached: 0.05, cache_write: 1.25, output: 5}
  gpt-6-sol:
    - input: 2
      cached: 0.2
      cache_write: 2.5
      output: 10
      discounted: {input: 1, cached: 0.1, cache_write: 1.25, output: 5}
  gpt-6-luna:
    - input: 0.1
      cached: 0.01
      cache_write: 0.125
      output: 0.5
      discounted: {input: 0.05, cached: 0.005, cache_write: 0.0625, output: 0.25}
