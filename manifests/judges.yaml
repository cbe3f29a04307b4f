# The models that `--judge gemini` gives to the catalogue's two tiers, as the protocol assigns them.
gemini:
  pro: gemini-3.1-pro-preview
  flash: gemini-3.5-flash

# US dollars per million tokens, as listed in December 2026; some are second-hand, so check yours.
# A model takes its last entry whose `since` has passed. `--judge-price` adds or replaces one.
# We found no confirmed price for gemini-3.5-flash or for current OpenAI models.
prices:
  gemini-3.1-pro-preview:
    - {input: 2, cached: 0.2, output: 12}
  gemini-3.8-flash:
    - {input: 0.75, cached: 0.075, output: 3.75}
    - {input: 1.5, cached: 0.15, output: 7.5, since: 2027-01-01}
  gemini-4-hydrogen:
    - {input: 1.5, cached: 0.075, output: 7.5}
  gemini-4-neon:
    - {input: 3, cached: 0.15, output: 15}
  gemini-4-argon:
    - {input: 4, cached: 0.2, output: 20}
  gemini-4-carbon:
    - {input: 4, cached: 0.2, output: 20}
