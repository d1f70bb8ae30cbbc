"""Outlook's .msg, read as the mail that it would be on the wire."""

from email.message import EmailMessage
from email.utils import format_datetime

from oxmsg import Message

from second_brain.notes.documents.mail import read_mail
from second_brain.notes.documents.refusals import refusing_damage
from second_brain.notes.model import Outline, UnreadableFileError

_SENSITIVITY, _PRIVATE = 0x0036, 2


def read_outlook(data: bytes) -> Outline:
    with refusing_damage("damaged, or not an Outlook message; save it again as .eml"):
        # Bytes this short would be taken for a file's name.
        saved, mail = Message.load(data.ljust(1536, b"\0")), EmailMessage()
        if saved.message_class.lower() == "ipm.note.smime":
            raise UnreadableFileError("locked: the mail is encrypted; save a decrypted copy")
        sent = {name.title(): value for name, value in saved.message_headers.items()}
        headers = {
            "From": saved.sender,
            "To": sent.get("To") or ", ".join(f"{one.name} <{one.email_address}>" for one in saved.recipients),
            "Cc": sent.get("Cc"),
            "Date": sent.get("Date") or (saved.sent_date and format_datetime(saved.sent_date)),
            "Subject": saved.subject,
            "Sensitivity": "Private" * (saved.properties.int_prop_value(_SENSITIVITY) == _PRIVATE),
        }
        for name, value in headers.items():
            if value:
                mail[name] = " ".join(str(value).split())
        mail.set_content(saved.body or "")
        if saved.html_body:
            mail.add_alternative(saved.html_body, subtype="html")
        for file in saved.attachments:
            if file.attached_by_value:
                mail.add_attachment(file.file_bytes or b"", "application", "octet-stream", filename=file.file_name)
        return read_mail(mail.as_bytes())
