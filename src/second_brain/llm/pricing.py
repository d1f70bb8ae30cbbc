"""What tokens cost, from the price list that comes with genai-prices. Nothing is downloaded."""

from second_brain.llm.endpoint import Endpoint


def price(endpoint: Endpoint, input_tokens: int, output_tokens: int) -> float | None:
    """In US dollars; None when the model or the service is not in the list."""
    if not endpoint.remote:
        return 0.0
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    try:
        if endpoint.protocol == "anthropic":
            return float(calc_price(usage, endpoint.model, provider_id="anthropic").total_price)
        return float(calc_price(usage, endpoint.model, provider_api_url=endpoint.url).total_price)
    except (LookupError, ValueError):
        return None
