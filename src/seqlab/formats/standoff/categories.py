"""The broad category, an XML element, under which the i2b2 and MEDDOCAN corpora file each type of span."""

from __future__ import annotations

from seqlab.document import Span

_IDENTIFIERS = {
    "NAME": "PATIENT DOCTOR USERNAME NOMBRE_SUJETO_ASISTENCIA NOMBRE_PERSONAL_SANITARIO",
    "AGE": "AGE EDAD_SUJETO_ASISTENCIA",
    "DATE": "DATE FECHAS",
    "PROFESSION": "PROFESSION PROFESION",
    "LOCATION": "STREET CITY ZIP ORGANIZATION STATE COUNTRY HOSPITAL DEPARTMENT ROOM LOCATION-OTHER "
    "CALLE TERRITORIO PAIS CENTRO_SALUD INSTITUCION",
    "CONTACT": "PHONE FAX EMAIL URL IPADDR NUMERO_TELEFONO NUMERO_FAX CORREO_ELECTRONICO URL_WEB",
    "ID": "SSN MEDICALRECORD HEALTHPLAN ACCOUNT LICENSE VEHICLE DEVICE BIOID IDNUM ID_SUJETO_ASISTENCIA "
    "ID_ASEGURAMIENTO ID_CONTACTO_ASISTENCIAL ID_TITULACION_PERSONAL_SANITARIO ID_EMPLEO_PERSONAL_SANITARIO "
    "NUMERO_BENEF_PLAN_SALUD IDENTIF_VEHICULOS_NRSERIE_PLACAS IDENTIF_DISPOSITIVOS_NRSERIE IDENTIF_BIOMETRICOS "
    "OTRO_NUMERO_IDENTIF",
    "OTHER": "OTHER SEXO_SUJETO_ASISTENCIA FAMILIARES_SUJETO_ASISTENCIA OTROS_SUJETO_ASISTENCIA DIREC_PROT_INTERNET",
}
_HIPAA = (
    "PATIENT AGE DATE STREET CITY ZIP ORGANIZATION PHONE FAX EMAIL "
    "SSN MEDICALRECORD HEALTHPLAN ACCOUNT LICENSE VEHICLE DEVICE BIOID IDNUM"
)
HIPAA_TYPES = frozenset(_HIPAA.split())


class Categories:
    """A span has its type's usual category, unless its attribute "category" names another."""

    def __init__(self, types: dict[str, str], otherwise: str) -> None:
        self._usual = {kind: category for category, kinds in types.items() for kind in (category, *kinds.split())}
        self._otherwise = otherwise

    def usual(self, label: str) -> str:
        return self._usual.get(label.upper(), self._otherwise)

    def of(self, span: Span) -> str:
        return str((span.attributes or {}).get("category") or self.usual(span.label))


IDENTIFIERS = Categories(_IDENTIFIERS, "PHI")
EVENTS = Categories({"TIMEX3": "DATE TIME DURATION FREQUENCY", "SECTIME": "ADMISSION DISCHARGE"}, "EVENT")
