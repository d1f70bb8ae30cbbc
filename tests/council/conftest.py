from tests.stand_ins.council_fixtures import billing_note, council, local_model, remote_model, seat_model  # noqa: F401
