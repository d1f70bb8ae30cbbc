"""Plays the host of a council."""

from tests.stand_ins.council_script import CLEAR, SEATS

VIEW = {"argument": "Nobody is free to do it.", "position": "Stay for now.", "stance": "for"}
CONCLUSION = {"recommendation": "Keep it where it is.", "agreeing": ["A"], "next_steps": ["Time the run."]}


class Hosting:
    """`reply` is the latest."""

    def __init__(self, brain, request=CLEAR, **call):
        self.brain, self._always = brain, {"host": True, "compact": call.pop("compact", False)}
        self.reply = brain.council(request, **{"personas": SEATS} | call, **self._always)

    def send(self, **call):
        self.reply = self.brain.council(session_id=self.reply.session_id, **call, **self._always)
        return self.reply

    def speak(self, *changes, **call):
        """A turn for each brief, with the changes in order."""
        usual = CONCLUSION if self.reply.briefs[0].persona == "Chair" else VIEW
        briefs = zip(self.reply.briefs, [*changes, *[{}] * len(self.reply.briefs)], strict=False)
        return self.send(turns=[{"brief": brief.id} | usual | change for brief, change in briefs], **call)

    def finish(self):
        while self.reply.briefs:
            self.speak()
        return self.reply

    @property
    def session(self):
        return self.brain.council_session(self.reply.session_id)
