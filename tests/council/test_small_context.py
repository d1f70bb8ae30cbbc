from tests.stand_ins.council_script import CLEAR, NOTE, Script, speaker_of


def test_the_largest_deep_debate_fits_in_4096_tokens_with_every_advisor_and_the_evidence(openai_server, brain, write):
    note = write("billing.md", NOTE)
    brain.add(note.parent)
    seats = [persona.name for persona in brain.council_personas()][:8]
    script = Script({seat: ["for", "against"] for seat in seats[:4]})

    def at_length(request):
        turn = script(request)
        return turn | {"argument": "Billing is hard to change safely. " * 50} if "argument" in turn else turn

    openai_server.respond = at_length
    reply = brain.council(CLEAR, personas=seats, interactive=False, depth="deep", cycles=3)
    assert reply.status == "complete"
    assert [exchange.error for exchange in reply.exchanges if exchange.error] == []
    assert all(len(each.text.encode()) / 3 + each.body["max_tokens"] <= 4096 for each in openai_server.requests)
    [chair] = [request for request in openai_server.requests if speaker_of(request) == "Chair"]
    assert all(f"Advisor {letter} (" in chair.user for letter in "ABCDEFGH")
    assert "four incidents last quarter" in chair.user
