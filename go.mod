module github.com/weir-cep/weir

go 1.26
