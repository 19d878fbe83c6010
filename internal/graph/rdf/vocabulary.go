package rdf

// The namespaces that need no prefix declaration.
const (
	RDF  = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	RDFS = "http://www.w3.org/2000/01/rdf-schema#"
	OWL  = "http://www.w3.org/2002/07/owl#"
	XSD  = "http://www.w3.org/2001/XMLSchema#"
)

// The IRIs that syntax stands for.
const (
	Type  = RDF + "type"
	First = RDF + "first"
	Rest  = RDF + "rest"
	Nil   = RDF + "nil"
)

// The datatypes of weir's values and of Turtle's bare literals.
const (
	XSDString   = XSD + "string"
	XSDBoolean  = XSD + "boolean"
	XSDInteger  = XSD + "integer"
	XSDDecimal  = XSD + "decimal"
	XSDDouble   = XSD + "double"
	XSDDateTime = XSD + "dateTime"
	XSDDuration = XSD + "dayTimeDuration"
)

// Prefixes returns a new map of the predefined prefixes, without their colons.
func Prefixes() map[string]string {
	return map[string]string{"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD}
}
